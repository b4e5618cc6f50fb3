from tests.jobs import ada, bo, stack_name, store  # noqa: F401
