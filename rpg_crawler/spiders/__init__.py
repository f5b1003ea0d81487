"""The spiders, which `scrapy list` names."""
