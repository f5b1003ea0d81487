"""Every handle that a home has ever known. `rpg status` asks, so it loads no masking rule."""

import polars as pl

from pipeline.privacy import RULES_VERSION
from rpg_crawler.store.members import names_on_site
from warehouse import raw
from warehouse.members import former
from warehouse.members.people import names_by_story
from warehouse.raw.delta import scan_files
from warehouse.raw.digests import for_each_file
from warehouse.text.garbled import repair


def known_handles(snapshot: raw.Snapshot) -> list[str]:
    """Of all who wrote or were mentioned, in removed posts too, and under former names too."""
    home = snapshot.home

    def named(file: str) -> pl.DataFrame:
        posts = scan_files([file], raw.POSTS).drop("text", "html").collect()
        return names_by_story(raw.STORIES.to_frame(), posts).select("name").unique()

    stories = scan_files(snapshot.story_files, raw.STORIES).collect()
    found = [
        names_by_story(stories, raw.POSTS.to_frame()).select("name"),
        *for_each_file(snapshot.post_files, named, RULES_VERSION, home.cache / "names"),
    ]
    earlier = [name for source in raw.sources(home) for _, name in former.names(home, source)]
    earlier += [
        name for _, names in names_on_site(home, renamed_only=True).values() for name in names
    ]
    names = pl.concat([*found, pl.DataFrame({"name": earlier}, {"name": pl.String})])["name"]
    return repair(names.unique()).unique().sort().to_list()
