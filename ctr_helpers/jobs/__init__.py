"""Map a function over independent fits, cached, locally or on a cluster."""

from ctr_helpers.jobs.keys import fingerprint, library_versions
from ctr_helpers.jobs.mapping import Result, cached_map
