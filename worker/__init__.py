"""The Celery worker that runs jobs slice by slice, and the sweeper that mends what failures leave."""
