"""Where the time and the memory go."""

from .profiler import Profiler, profile
from .results import Call, Cost, Profile
