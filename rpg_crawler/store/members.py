"""Who is who. Pages give no member id, so a known post under a new name is what proves a rename."""

from collections import Counter

from rpg_crawler.layout import SOURCE
from rpg_crawler.parsing.elements import Member
from rpg_crawler.store.state import State, reading
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.names import plain_name


def names_on_site(
    home: Home, *, renamed_only: bool = False
) -> dict[str, tuple[set[str], set[str]]]:
    """By author key: the handle and slug that a member has now, if known, and all that they had."""
    renamed = "WHERE id IN (SELECT member FROM names GROUP BY 1 HAVING count(*) > 1)"
    found: dict[str, tuple[set[str], set[str]]] = {}
    with reading(home) as state:
        query = (
            "SELECT key, m.slug, m.name, n.slug, n.name FROM members m JOIN names n ON member = id "
        )
        for key, slug, name, *had in state.run(query + renamed * renamed_only) if state else ():
            present = {slug, name} if slug else set()
            found.setdefault(f"{SOURCE}:{key}", (present, set(present)))[1].update(had)
    return found


class Members:
    def __init__(self, state: State, counts: Counter[str], gone: ForgetList) -> None:
        self._state, self._counts, self._gone = state, counts, gone
        # Those whom this run has seen under their stored name, to spare two queries a post.
        self._confirmed: dict[Member, int] = {}

    def forget_lookups(self) -> None:
        """Call it when the state has been changed behind this object's back."""
        self._confirmed.clear()

    def is_known(self, shown: Member) -> bool:
        query = "SELECT 1 FROM members WHERE slug = ?"
        return shown in self._confirmed or bool(self._state.value(query, shown.slug))

    def slug_of(self, member: int) -> str | None:
        slug: str | None = self._state.value("SELECT slug FROM members WHERE id = ?", member)
        return slug

    def author_slug(self, post: int) -> str | None:
        """Empty if the post's author has a slug that is not known, and None if the post is not."""
        return self._slug_by("SELECT member FROM posts WHERE id = ?", post)

    def master_slug(self, topic: int) -> str | None:
        return self._slug_by("SELECT game_master FROM topics WHERE id = ?", topic)

    def _slug_by(self, member: str, number: int) -> str | None:
        query = f"SELECT coalesce(slug, '') FROM members WHERE id = ({member})"
        slug: str | None = self._state.value(query, number)
        return slug

    def find(self, shown: Member, at: float, *, archived: bool = False) -> int:
        """The member who has this name, added if new. An archived page may show an earlier name."""
        if shown in self._confirmed:
            return self._confirmed[shown]
        state = self._state
        member: int | None = state.value("SELECT id FROM members WHERE slug = ?", shown.slug)
        if member is None and archived:
            member = state.value("SELECT member FROM names WHERE slug = ?", shown.slug)
        if member is not None:
            if not archived:
                self.confirm(member, shown, at)
            return member
        # The key is the first slug, unless a member who is renamed or forgotten had it.
        key, number = shown.slug, 1
        taken = "SELECT 1 FROM members WHERE key = ?"
        while state.value(taken, key) or self._gone.has_author(f"{SOURCE}:{key}"):
            number += 1
            key = f"{shown.slug}~{number}"
        added = self._add(key, *shown, at)
        state.run("INSERT INTO names VALUES (?, ?, ?)", (*shown, added))
        return added

    def confirm(self, member: int, shown: Member, at: float) -> None:
        """Note that the site shows this member under this name now."""
        state = self._state
        unchanged = "UPDATE members SET last_seen = ? WHERE id = ? AND slug = ? AND name = ?"
        if self._confirmed.get(shown) == member:
            return
        if state.run(unchanged, (at, member, *shown)).rowcount:
            self._confirmed[shown] = member
            return
        self.forget_lookups()
        last_seen = state.value("SELECT last_seen FROM members WHERE id = ?", member)
        other = state.run(
            "SELECT id, first_seen FROM members WHERE slug = ? AND id != ?", (shown.slug, member)
        ).fetchone()
        if other and other["first_seen"] >= last_seen:
            self._absorb(member, other["id"])
        elif other:
            # Both were seen under different names, so they are two, and the other is renamed too.
            state.run("UPDATE members SET slug = NULL WHERE id = ?", (other["id"],))
        state.run(
            "UPDATE members SET slug = ?, name = ?, last_seen = ? WHERE id = ?",
            (*shown, at, member),
        )
        state.run("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", (*shown, member))
        state.run("UPDATE posts SET dirty = max(dirty, 1) WHERE member = ?", (member,))
        state.run("UPDATE topics SET dirty = 1 WHERE game_master = ?", (member,))
        self._counts["renamed_members"] += 1

    def restore(self, key: str, name: str, at: float, *, rename: bool) -> int:
        """The member whom the raw tables know by `key`, added if the state has lost them."""
        state = self._state
        known = state.run("SELECT id, name FROM members WHERE key = ?", (key,)).fetchone()
        member: int = known["id"] if known else self._add(key, None, name, at)
        if not known or (rename and known["name"] != name):
            # The tables have no slugs. This is the site's rule, until a page shows the true one.
            self._name(member, Member(plain_name(name), name), take_slug=rename)
        state.run(
            "UPDATE members SET first_seen = min(first_seen, ?1), last_seen = max(last_seen, ?1) "
            "WHERE id = ?2",
            (at, member),
        )
        return member

    def restore_name(self, post: int, shown: Member) -> None:
        """An archived page shows a post's author so, under their present name or an earlier one."""
        state = self._state
        query = "SELECT member, name FROM posts p JOIN members m ON m.id = member WHERE p.id = ?"
        if not (author := state.run(query, (post,)).fetchone()):
            return
        state.run("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", (*shown, author["member"]))
        if author["name"] == shown.name:
            self._name(author["member"], shown, take_slug=False)

    def _name(self, member: int, shown: Member, *, take_slug: bool) -> None:
        state = self._state
        if take_slug:
            state.run("UPDATE members SET slug = NULL WHERE slug = ?", (shown.slug,))
        state.run("UPDATE OR IGNORE members SET slug = ?, name = ? WHERE id = ?", (*shown, member))
        state.run("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", (*shown, member))

    def _add(self, key: str, slug: str | None, name: str, at: float) -> int:
        columns = "key, slug, name, first_seen, last_seen"
        query = f"INSERT INTO members ({columns}) VALUES (?1, ?2, ?3, ?4, ?4)"
        return self._state.run(query, (key, slug, name, at)).lastrowid or 0

    def _absorb(self, member: int, double: int) -> None:
        """New posts showed the new name first, and it was taken for a new member's."""
        for query in (
            "UPDATE posts SET member = ?1 WHERE member = ?2",
            "UPDATE topics SET game_master = ?1 WHERE game_master = ?2",
            "UPDATE OR REPLACE names SET member = ?1 WHERE member = ?2",
            "DELETE FROM members WHERE id = ?2",
        ):
            self._state.run(query, (member, double))
