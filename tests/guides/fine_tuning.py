def check(folder, printed):
    assert "[system]\nYou play " in printed and "[assistant]\n" in printed
