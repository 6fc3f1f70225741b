"""Changing a fitted model by hand."""

from .card_editor import CardEditor, edit_card
from .editor import TreeEditor, edit_tree

__all__ = ["CardEditor", "TreeEditor", "edit_card", "edit_tree"]
