"""Write a release in another format, to a folder or a URL."""

from warehouse.exports.writing import FORMATS, export, remove_exports

__all__ = ["FORMATS", "export", "remove_exports"]
