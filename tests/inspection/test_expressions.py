import pytest

from dumpcore.errors import RequestError
from tests.inspection.frames import index_of
from tests.truth import case

FULL = "variables-x64-debug/full"


@pytest.mark.parametrize(
    ("function", "expression", "value"),
    [
        ("Player::Equip", "items[index].count * 2 + 1", "7"),
        ("Player::Equip", "(*rival).id - id", "1"),
        ("Player::Equip", "&item - &items[0]", "2"),
        ("Player::Equip", "item.rarity == Rarity::Legendary && slot != -1", "true"),
        ("Player::Equip", "(Slot)-1", "Head"),
        ("Player::Equip", "*label", "80 'P'"),
        ("Player::Equip", "((Named*)this)->label[7]", "79 'O'"),
        ("Objects", "static_cast<Player*>(entity)->at.x", "15"),
        ("Objects", "entity->at.x", "15"),
        ("Objects", "sizeof(grid) / sizeof(int)", "6"),
        ("Objects", "*(int*)((char*)grid + 0x14)", "60"),
        ("Containers", "lengthy[2]", "115 's'"),
        ("Containers", "primes", "size=5"),
        ("Scalars", "ratio * 2", "5.0"),
        ("Scalars", "(unsigned short)fifth", "65236"),
        ("Scalars", "-7 / 2", "-3"),
        ("Scalars", "variables.exe!g_frame", "4821"),
    ],
)
def test_expressions_are_computed_as_cpp_does(opened, function, expression, value):
    dump = opened(FULL)
    assert dump.evaluate(expression, frame=index_of(dump, function)).value == value


def test_an_address_can_be_cast(opened):
    address = next(it["value"] for it in case(FULL).truth["values"] if it["expression"] == "this")
    assert opened(FULL).evaluate(f"((Player*){address})->items[2].name").value == '"Sword"'


def test_a_type_gives_its_layout(opened):
    layout = opened(FULL).evaluate("Player")
    assert layout.value == "96 bytes"
    assert [(it.name, it.type, it.value) for it in layout.children[:6]] == [
        ("(base)", "Entity", "+0x0"),
        ("(base)", "Named", "+0x10"),
        ("Entity::__vfptr", "void**", "+0x0"),
        ("Entity::id", "int", "+0x8"),
        ("Named::label", "const char*", "+0x10"),
        ("items", "Item[3]", "+0x18"),
    ]


def test_a_register_that_a_callee_may_overwrite_is_unknown(opened):
    dump = opened(FULL)
    assert int(dump.evaluate("@rcx").value) == int(dump.report.registers["rcx"], 16)
    assert dump.evaluate("@rcx", frame=index_of(dump, "main")).state == "optimized_out"


def test_names_and_addresses_lead_to_each_other(opened):
    dump = opened(FULL)
    for expression, name in [
        ("&settings::g_window.y", "settings::g_window+0x4"),
        ("&s_gravity", "s_gravity"),
        ("Player::Equip", "Player::Equip"),
    ]:
        assert dump.symbolize(dump.address_of(expression)) == f"variables.exe!{name}"
    assert dump.symbolize(8) is None


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("sede", "the frame has: seed"),
        ("origin.z", "it has: x, y"),
        ("primes[5]", "the size is 5"),
        ("seed / 0", "division by zero"),
        ("seed +", "expected a name or a number at the end"),
        ("Crash(1)", "cannot be called"),
        ("other!x", "no module `other`"),
        ("", "expected a name"),
        ("\ud800é", "expected a name"),
        ("(" * 100 + "1" + ")" * 100, "nest"),
        ("1+" * 2000 + "1", "at most"),
    ],
    ids=lambda it: ascii(it[:12]),
)
def test_a_bad_expression_says_why(opened, expression, cause):
    dump = opened(FULL)
    with pytest.raises(RequestError, match=cause):
        dump.evaluate(expression, frame=index_of(dump, "Containers"))
