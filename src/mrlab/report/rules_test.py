from mrlab.report import rules


def test_the_handout_gives_all_thirteen_rules():
    found = rules.load()
    assert list(found) == list(range(1, 14))
    assert all(text.endswith(".") for text in found.values())
    assert "`mr-out-X`" in found[8]
