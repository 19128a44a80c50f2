"""Real models, which are downloaded on first use."""

import numpy as np
import pytest

from ctr_helpers.embedding import sentence_embedder
from ctr_helpers.errors import InputError


def test_minilm_gives_the_vectors_of_the_model_that_it_was_exported_from():
    texts = ["Tents", "Fresh pasta, delivered for $9 a week.", "word " * 400, "Tents", ""]
    original = sentence_embedder("sentence-transformers/all-MiniLM-L6-v2")
    np.testing.assert_allclose(sentence_embedder("minilm")(texts), original(texts), atol=1e-5)


def test_a_model_that_cannot_be_loaded_offers_tfidf(tmp_path):
    with pytest.raises(InputError, match="--embedder tfidf"):
        sentence_embedder(str(tmp_path))
