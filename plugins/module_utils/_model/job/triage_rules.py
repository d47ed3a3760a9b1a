"""Which held jobs the default rules of a triage take. They never remove a job.

The marks that a killed triage leaves in job ads carry a hash of a rule's selection. So once a constraint here is
changed, jobs that were half-way through that rule are only finished if they still match it.
"""

from __future__ import annotations

from typing import NamedTuple

MEMORY_FACTOR, MEMORY_MAX, MAX_ATTEMPTS = 2, "16GB", 3

# HTCondor 23 and some 24 give subcode 0 both for memory and for disk.
_OUT_OF_MEMORY = r"""
HoldReasonSubCode =?= 102
|| (HoldReasonCode == 34 && (HoldReasonSubCode ?: 0) == 0 && regexp("\bmemory\b", HoldReason, "i"))
"""
# What is missing, forbidden or over its quota will be so again. The subcodes are errnos, such as 2 for ENOENT;
# a transfer plugin's error is only in the reason. The option x lets a pattern have spaces, so \s stands for one.
_TRANSFER_MAY_PASS = r"""
!member(HoldReasonSubCode ?: 0, {2, 13, 17, 20, 21, 27, 30, 36, 40, 122})
&& regexp("(http(/[\d.]+)?|status|code|returned|error|response)[\s:=(]+4(0[013-59]|1[0134])\b(?![.-]\w)
| :\s40[134]:\s | errno[\s=]+(1|2|13|17|20|21|27|30|36|40|122)\b
| (^|\s)(forbidden|unauthorized|not\s(authorized|permitted|writable)|(permission|access)\sdenied)\b
| (^|\s)(no\ssuch\s(file|bucket|key)|does\snot\sexist|already\sexists|(is|not)\sa\sdirectory|read-only\sfile)\b
| (?<!host|server|route)\snot\sfound\b | quota\sexceeded | transfers\sare\sdisabled | credential\sis\srequired
| \b(specification|authorization|parameter)(\.\w+)?\serror", HoldReason, "ix") =!= true
"""
# The job's, the startd's and the schedd's policies choose their own subcodes, so only the reason tells. Where a policy
# gives no reason, HTCondor prints its expression. That must test the memory in use, and words must speak of too much of
# it. If either could also mean disk or time, the job's MemoryUsage decides.
_MEMORY_POLICY = r"""
regexp("expression '.*' evaluated to", HoldReason)
? (regexp("(?<!GPUs)(MemoryUsage|ResidentSetSize|ProportionalSetSize)[^&|<>]*>(?!=?\s*0(?![\d.]))
| <[^&|<>]*(?<!GPUs)(MemoryUsage|ResidentSetSize|ProportionalSetSize)", HoldReason, "ix")
&& (!regexp("'.*(disk|time|date|duration|EnteredCurrent|cpu|gpu|wall|starts|count|bytes).*'", HoldReason, "i")
|| MemoryUsage > RequestMemory))
: (regexp("(?<![a-z@./-])((request|max)?mem(ory)?(usage|limit)?|ram|rss|oom|ResidentSetSize)(?![a-z])
| out-of-memory", HoldReason, "ix")
&& regexp("exceed | \bover | above | more\s | too\s(much|high) | \bhigh | limit | usage | \bused | > | \boom
| out.of.mem | insufficient | enough | due\sto\smem", HoldReason, "ix")
&& !regexp("gpus?[\s_]?mem | vram | cuda | shared\smem | (node|machine|host|system)\s(is|was|ran)\sout
| too\s(little|low) | less\sthan | \bbelow | \bunder | \bonly\s\d | \blow\smem | wast | efficien | over-?request
| request(s|ed|ing)\s(too\smuch|far\smore|much\smore)
| (request(ed)?[\s_]?memory|memory\srequest(ed)?) (\sof)? (\s\(?[\d.]+\s?\w*\)?)? (\sis)?
\s(exceeds|too\s(high|large|big)|above|over|larger|greater|>)", HoldReason, "ix")
&& (!regexp("(?<![a-z@./-])((request)?disk|scratch|(run|cpu)?time\b|wall|hours|days|too\slong|(re)?start(s|ed)
|cpus?\s|cores\s)", HoldReason, "ix")
|| (regexp("\bor\b", HoldReason) && MemoryUsage > RequestMemory)))
"""


class DefaultRule(NamedTuple):
    """It resubmits the jobs that have one of the `hold_codes` and satisfy the `constraint`."""

    name: str
    hold_codes: tuple[int, ...]
    constraint: str
    raises_memory: bool


def _one_line(constraint: str) -> str:
    return " ".join(constraint.strip().splitlines())


DEFAULT_RULES = (
    DefaultRule("out of memory", (21, 34), _one_line(_OUT_OF_MEMORY), raises_memory=True),
    DefaultRule("failed transfer", (12, 13), _one_line(_TRANSFER_MAY_PASS), raises_memory=False),
    DefaultRule("memory policy", (3, 21, 26), _one_line(_MEMORY_POLICY), raises_memory=True),
)
