"""One crawl without a delay or a budget, as a process of its own. Run with SITE and a HOME."""

import sys

from rpg_crawler.crawl import crawl
from rpg_crawler.settings import CrawlSettings
from warehouse.home import Home


def main(site: str, home: str) -> None:
    settings = CrawlSettings(contact="benchmark@example.org", site=site, delay=0, max_requests=0)
    sys.exit("\n".join(crawl(Home.resolve(home), settings).problems) or 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
