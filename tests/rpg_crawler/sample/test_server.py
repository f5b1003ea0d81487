import polars as pl

from rpg_crawler.sample.server import SampleForum
from tests.rpg_crawler.conftest import Crawler


def test_any_table_of_posts_can_be_served_and_crawled(home):
    posts = pl.DataFrame(
        {
            "story_id": ["b", "a", "a", "a"],
            "title": ["龍", "<script>", "<script>", "<script>"],
            "tab": ["ooc", "ic", "ic", "char"],
            "position": [0, 1, 0, -1],
            "author": ["月", "星", "a&b", "a&b"],
            "text": ["</div> & co", "Second\nline", "First", "Rules"],
        }
    )
    with SampleForum(posts) as forum:
        crawler = Crawler(home, forum)
        crawler()
        crawler.assert_equals_site()
        landing = forum.respond(f"/posts/{crawler.posts()['web_id'][0]}").headers["location"]
        assert "Rules" in forum.respond(landing.partition("#")[0]).body
    story = crawler.posts().filter(tab="ic").sort("position")
    assert story["text"].to_list() == ["First", "Second\nline"]
