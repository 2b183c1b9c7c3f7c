import pytest

from tests.inspection.frames import index_of
from tests.truth import cases

BUILDS = "findings-*"


def faults(finding):
    found = cases(f"{BUILDS}/*") + cases("game*/null_*")
    return [it for it in found if it.expected["finding"] == finding and it.expected.get("expression")]


@pytest.mark.parametrize("files", ["all", "pdb"])
@pytest.mark.parametrize("each", faults("null_dereference"), ids=str)
def test_the_null_pointer_and_the_member_are_named(opened, each, files, tmp_path):
    access = opened(each.copy(tmp_path, files)).operands().accesses[0]
    assert (access.base.expression, access.base.value) == (each.expected["expression"], 0)
    assert each.expected["member"] in (access.member, None)


@pytest.mark.parametrize("each", faults("divide_by_zero"), ids=str)
def test_the_divisor_is_named(opened, each):
    divisor = opened(each).operands().divisor
    assert (divisor.expression, divisor.type, divisor.value) == ("laps", "int", 0)


@pytest.mark.parametrize("each", faults("null_call"), ids=str)
def test_the_target_of_a_call_is_named(opened, each):
    assert opened(each).operands(frame=1).target.expression == "listener->onEvent"


@pytest.mark.parametrize("each", cases(f"{BUILDS}/null_in_memcpy"), ids=str)
def test_a_callers_arguments_are_named(opened, each):
    dump = opened(each)
    target, _, size, _ = dump.operands(frame=index_of(dump, "CopyPlate")).arguments
    assert (target.expression, size.expression) == ("target", "size")
    assert target.value in (0, None)


def test_an_inlined_parameter_leads_to_the_callers_expression(opened):
    base = opened("findings-x64-opt/null_inlined").operands().accesses[0].base
    assert (base.expression, base.function, base.origin) == ("motor", "Revs", "car->engine")


def test_without_symbols_there_are_registers_and_no_names(opened, tmp_path):
    (each,) = cases("findings-x64-opt/null_this")
    access = opened(each.copy(tmp_path, "dump")).operands().accesses[0]
    assert (access.base.location, access.displacement, access.base.expression) == ("rcx", 32, None)


@pytest.mark.parametrize("each", cases(f"{BUILDS}/null_in_strlen"), ids=str)
def test_the_first_argument_is_named_however_it_is_stored(opened, each):
    assert opened(each).operands(frame=1).arguments[0].expression == "label"
