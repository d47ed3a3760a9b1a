"""How the command ends."""

from __future__ import annotations

FAILED, BAD_USAGE, INCOMPLETE, DECLINED, INTERRUPTED, CLOSED_PIPE = 1, 2, 3, 4, 130, 141

MEANINGS = {
    0: "It did what was asked, or there was nothing to do. Warnings go to standard error.",
    FAILED: "It failed, wholly or in part.",
    BAD_USAGE: "The command line is wrong, or a change needs --yes. Nothing was done.",
    INCOMPLETE: "It could read only a part of what was asked for. --accept-incomplete makes that 0.",
    DECLINED: "You did not agree to the plan. Nothing was changed.",
    INTERRUPTED: "It was interrupted. Running it again completes a change.",
    CLOSED_PIPE: "The program that read its output has ended.",
}
