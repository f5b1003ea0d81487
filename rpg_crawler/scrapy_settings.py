"""Scrapy's settings for this project. What a user sets about a crawl is in `settings`."""

BOT_NAME = "rpg-corpus"
SPIDER_MODULES = ["rpg_crawler.spiders"]
NEWSPIDER_MODULE = "rpg_crawler.spiders"

ITEM_PIPELINES = {"rpg_crawler.pipelines.RawTablePipeline": 300}
DOWNLOADER_MIDDLEWARES = {
    "rpg_crawler.middlewares.GateMiddleware": 100,
    "rpg_crawler.middlewares.PaceMiddleware": 540,
    "rpg_crawler.middlewares.ChallengeMiddleware": 570,
}
# So that a body that cannot be decompressed is retried like any other failure.
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True

# These two hold for `scrapy shell` and `scrapy fetch`. Our spider has stricter manners of its own.
ROBOTSTXT_OBEY = True
DOWNLOAD_DELAY = 1
CONCURRENT_REQUESTS = 1

COOKIES_ENABLED = False
DOWNLOAD_MAXSIZE = 16 * 2**20
DOWNLOAD_VERIFY_CERTIFICATES = True

# Each of these would open a port.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
# With one request at a time, nothing waits while the tables are written.
EVENT_LOOP_LAG_THRESHOLD = 0

# At DEBUG the log holds every post, out of reach of `rpg forget`.
LOG_LEVEL = "INFO"
FEED_EXPORT_ENCODING = "utf-8"
