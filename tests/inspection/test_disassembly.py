import pytest

from dumpcore.errors import RequestError
from tests.truth import case

NULL_LOCAL = case("findings-x64-opt/null_local")


def test_instructions_have_symbols_and_lines(opened):
    call, _, store, _ = opened(NULL_LOCAL).disassemble(before=2, after=1)
    true = NULL_LOCAL.crashing_thread.stack_frames[0]
    assert (store.address, store.function, store.line) == (true.address, "FillTank", true.line)
    assert (store.text, store.current) == ("mov dword ptr [rax + 0x20], 0x3c", True)
    assert (call.target, call.current) == ("findings.exe!FindCar", False)


def test_a_callers_current_instruction_is_its_call(opened):
    (call,) = opened(NULL_LOCAL).disassemble(frame=1, before=0, after=0)
    assert call.target == "findings.exe!FillTank"


def test_the_dump_alone_gives_the_same_instructions_at_the_fault_and_no_others(opened, tmp_path):
    alone, whole = opened(NULL_LOCAL.copy(tmp_path, "dump")), opened(NULL_LOCAL)
    texts = [[it.text for it in dump.disassemble(before=5, after=5)] for dump in (alone, whole)]
    assert texts[0] == texts[1]
    with pytest.raises(RequestError, match="not in the dump"):
        alone.disassemble(frame=1)


@pytest.mark.parametrize("address", [0, 2**64 - 1])
def test_the_ends_of_the_address_space_hold_no_code(opened, address):
    with pytest.raises(RequestError, match="not in the dump"):
        opened(NULL_LOCAL).disassemble(address)
