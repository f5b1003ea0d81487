from warcio.archiveiterator import ArchiveIterator

from rpg_crawler.faults import BadPage
from rpg_crawler.parsing import topic
from warehouse import raw


def test_warcio_reads_every_page_with_its_digest_intact(crawled, forum):
    with next(crawled.home.archive.iterdir()).open("rb") as file:
        pages = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(file, check_digests="raise")
        }
    assert pages.keys() == {forum.url + path for path in crawled.paths if "/topics" in path}
    assert b"Words of post 2028." in pages[f"{forum.url}/topics/2-game-2/ic?page=2"]


def test_a_parser_fix_reaches_stored_and_refused_pages_with_no_request(crawler, monkeypatch):
    plain_text = topic.plain_text

    def faulty(body):
        if "2010" in body.text():
            raise BadPage("a form that the parser does not know")
        return plain_text(body)[0].upper(), []

    with monkeypatch.context() as patch:
        patch.setattr(topic, "plain_text", faulty)
        crawler(ok=False)
    counts = crawler(reparse=True, contact=None).counts
    assert (counts["requests"], counts["added"], counts["edited"]) == (0, 1, 86)
    assert counts["pages_left"] == 0
    crawler.assert_equals_site()


def test_old_pages_undo_no_later_change(crawled, forum):
    forum.board.rename_member("Ash Lark", "Ash Wren")
    forum.board.rename_topic(1, "Later Title")
    forum.board.hide_topic(2)
    forum.board.hide_post(1028)
    crawled(max_removed=1)
    version = raw.snapshot(crawled.home).fingerprint()
    crawled(reparse=True)
    assert raw.snapshot(crawled.home).fingerprint() == version
    crawled.assert_equals_site()
