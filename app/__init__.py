"""The service and its clients: REST API, store, web page, Python client and command line."""
