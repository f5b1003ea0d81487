from tests.modeling.comparison.tiny import save_model


def prepare(folder):
    save_model(folder / "my-model")


def check(folder, printed):
    assert r" & my-model & Shared words \\" in printed
    assert "Gain over another's sheet" in printed
