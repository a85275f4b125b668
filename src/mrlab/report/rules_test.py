from mrlab.report import rules


def test_the_handouts_give_every_rule():
    found = rules.load()
    assert list(found) == list(range(1, 23))
    assert all(text.endswith(".") for text in found.values())
    assert "`mr-out-X`" in found[8]
