# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._recording import RecordedAction


class ActionModule(RecordedAction):
    module = "schedd"
