"""From a ratings sheet to agreement and a gold standard."""

from paws_utils.ratings._rubric import Dimension, Rubric, load_rubric

__all__ = ["Dimension", "Rubric", "load_rubric"]
