"""Prompts for the usual investigations, and the completion of dump ids."""

from typing import Annotated

from mcp.types import Completion, CompletionArgument
from pydantic import Field

from dumpcore.server.core import Server

Dump = Annotated[str, Field(description="A registered dump's id, or a dump's absolute path.")]

# One more than a completion may hold, so that the SDK can say that there are more.
_COMPLETIONS = 101


def _start(dump_id: str) -> str:
    argument = "dump_path" if "/" in dump_id or "\\" in dump_id else "dump_id"
    return f"Call analyze_dump with this {argument}: {dump_id}\n"


def register(server: Server) -> None:
    @server.prompt()
    def investigate_crash(dump_id: Dump) -> str:
        """Find out why a program crashed."""
        return _start(dump_id) + (
            "Check the verdict against the code: read the blamed frame and its callers with "
            "get_source_context, and trace where the bad value came from with search_code_references. "
            "A frame whose trust is scan is a guess, and lines may have moved in a changed file. "
            "Report the cause, its evidence, and what the dump cannot show. Change nothing."
        )

    @server.prompt()
    def investigate_hang(dump_id: Dump) -> str:
        """Find out what a hung program is waiting for."""
        return _start(dump_id) + (
            "Call get_wait_chains, and set idle workers aside. Read each other thread with "
            "get_thread_stack_trace, and its first frame in the program's own code with get_source_context. "
            "Report what each waits on and who holds it, and keep what is proven apart from what is inferred."
        )

    @server.prompt()
    def fix_crash(
        dump_id: Dump,
        build_command: Annotated[str, Field(description="How the project is built.")] = "",
        test_command: Annotated[str, Field(description="How the project is tested.")] = "",
    ) -> str:
        """Go from a dump to a built and tested fix."""
        return _start(dump_id) + (
            "Find the root cause with get_source_context and search_code_references. Preview the smallest "
            "fix, with a test for it, using apply_patch. Show me the diff and ask before you apply it. "
            f"Then, with my consent, call build_project ({build_command or 'ask me for the command'}) "
            f"and run_tests ({test_command or 'ask me for the command'}). If the fix is wrong, undo it."
        )

    @server.prompt()
    def find_symbols(dump_id: Dump) -> str:
        """Work out which PDBs and binaries a dump still needs."""
        return _start(dump_id) + (
            "Read wanted_files, and each symbol_problem in get_module_list. Tell me which files "
            "are missing or stale. When I say where they are, analyse the dump again with that symbol_root."
        )

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(ref: object, argument: CompletionArgument, context: object) -> Completion | None:
        if argument.name != "dump_id":
            return None
        dumps = await server.blocking(lambda: server.registry.recent(_COMPLETIONS, argument.value))
        return Completion.model_construct(values=[each.dump_id for each in dumps])
