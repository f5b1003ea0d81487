import shutil

from warehouse import open_release


def prepare(folder):
    shutil.rmtree(folder / "rpg-data")


def check(folder, printed):
    for name in ("Thunder", "Stig", "Unnamed"):
        assert f"demo:keep#{name.lower()}  {name}, played by" in printed
    assert "<narration> Red ducks under the beam." in printed
    assert "[Red|ENT] ducks under the beam." in printed
    cast = {it.character_id: it.name for it in open_release(folder / "rpg-data").characters()}
    assert cast == {
        "demo:keep#ana": "Ana Roe",
        "demo:keep#borin": "Borin",
        "demo:keep#unnamed": "Tamsin",
    }
