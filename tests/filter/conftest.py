import pytest

from spamfilter import SpamFilter
from spamfilter_corpora.starter import starter_examples


@pytest.fixture(scope="session")
def examples():
    return starter_examples()


@pytest.fixture
def filter():
    return SpamFilter(":memory:")


@pytest.fixture
def taught(filter, examples):
    filter.train_batch(examples[:300])
    return filter
