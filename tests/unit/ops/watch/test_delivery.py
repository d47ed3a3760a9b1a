"""No event is lost or sent twice, whatever a receiver refuses and for how long."""

import contextlib

from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._ops.watch.delivery import Delivery
from plugins.module_utils._ops.watch.sinks import RefusedError, Sink, SinkError


class Particular(Sink):
    """It refuses everything in its first requests. One that `names` what it refuses takes the rest."""

    name = "particular"

    def __init__(self, batch_size, broken_for, names):
        self.batch_size, self.broken_for, self.names, self.taken = batch_size, broken_for, names, []

    def deliver(self, events):
        self.broken_for -= 1
        refused = {event["id"]: "no" for event in events if event["bad"] or self.broken_for >= 0}
        if self.names or not refused:
            self.taken += [event["id"] for event in events if event["id"] not in refused]
        if refused:
            raise RefusedError("no", refused if self.names else None)


@given(st.lists(st.lists(st.booleans(), max_size=30), max_size=6), st.integers(1, 9), st.integers(0, 90), st.booleans())
def test_only_events_that_are_at_fault_are_set_aside(batches, size, broken_for, names):
    sink, told, events = Particular(size, broken_for, names), [], []
    delivery = Delivery(sink, None, told.append)

    def send(faults):
        batch = [{"id": f"e{len(events) + number}", "bad": bad} for number, bad in enumerate(faults)]
        events.extend(batch)
        delivery.add(batch)
        while True:
            with contextlib.suppress(SinkError):
                return delivery.attempt()

    for batch in batches:
        send(batch)
    sink.broken_for = 0
    send([False])
    send([False])
    assert sorted(sink.taken) == sorted(event["id"] for event in events if not event["bad"])
    assert sorted(text.split()[3] for text in told) == sorted(event["id"] for event in events if event["bad"])
    assert not delivery.in_doubt
