"""What the property tests draw from."""

from hypothesis import strategies as st

_AWKWARD = st.sampled_from(
    ["\\", '"', "'", " ", "\t", "/", "*", ";", "]", "$", "{", "{{", "{%", "é", "☃", "\\n", "//", '\\"']
)
_ANY = st.characters(exclude_characters="\n\r\0", exclude_categories=["Cs"])

TEXT = st.lists(_AWKWARD | _ANY, max_size=12).map("".join)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63) + 1, 2**63 - 1)
    | st.integers(-9999, 9999).map(lambda n: n / 8)
    | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "b", "c_1"]), inner).map(lambda found: dict(sorted(found.items())))
    ),
    max_leaves=6,
)
