from tests.browsers import browser, phone, viewer  # noqa: F401
