"""The tool that reads a crash's logs."""

from typing import Annotated

from pydantic import Field

from dumpcore.logs import Level
from dumpcore.server.arguments import DumpId
from dumpcore.server.budget import DEFAULT_BUDGET, Answer, size
from dumpcore.server.core import READS, Server
from dumpcore.server.shapes import present

_PAGING_FIELDS = 60


def register(server: Server) -> None:
    @server.answers(READS)
    def get_log(
        dump_id: DumpId,
        level: Annotated[Level, Field(description="Least severity.")] = "all",
        contains: Annotated[str, Field(description="Text to match.")] = "",
        name: Annotated[str, Field(description="Which log.")] = "",
        before: Annotated[int | None, Field(ge=0, description="The last next_before.")] = None,
        limit: Annotated[int, Field(gt=0, description="Most lines.")] = 100,
        personal_data: Annotated[bool, Field(description="Show ids and secrets, if the user asks.")] = False,
    ) -> Answer:
        """The last lines of a log beside the dump or in log_paths."""
        with server.dumps.open(dump_id, personal_data=personal_data) as dump:
            log = dump.logs.named(name)
            others = [each.name for each in dump.logs.files if each is not log][:8]
            answer = {"dump_id": dump.report.dump_id, "name": log.name, **present(other_logs=others)}
            room = DEFAULT_BUDGET - size(answer) - _PAGING_FIELDS
            page = dump.logs.read(name, level=level, contains=contains, before=before, limit=limit, room=room)
        return {**answer, "lines": page.lines, **present(next_before=page.before)}
