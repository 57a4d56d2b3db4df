"""The console and the API reference."""

from flask import Blueprint

pages = Blueprint("pages", __name__)
