"""The tools that register a dump and say why it crashed."""

from dumpcore.server.arguments import DumpId, Limit, Offset
from dumpcore.server.budget import Answer, page
from dumpcore.server.core import READS, Server


def register(server: Server) -> None:
    @server.answers(READS)
    def get_module_list(dump_id: DumpId, offset: Offset = 0, limit: Limit = None) -> Answer:
        """The loaded modules and the state of their symbols."""
        report = server.dumps.report(dump_id)
        answer = {"dump_id": report.dump_id, "symbol_quality": report.symbol_quality}
        return page(answer, "loaded_modules", report.modules, offset, limit, lambda each: each.model_dump())
