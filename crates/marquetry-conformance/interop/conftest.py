"""What several modules share."""

import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    local = {"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    session = SparkSession.builder.master("local[1]").config(map=local).getOrCreate()
    yield session
    session.stop()
