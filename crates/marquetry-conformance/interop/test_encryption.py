"""Encrypted files exchanged with PyArrow, and with the parquet-java that Spark brings."""

import json

import marq
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe
import pytest

ROWS = range(1000)
TABLE = pa.table({"id": [row * 2 for row in ROWS], "wood": [["oak", "yew", None][row % 3] for row in ROWS]})
FOOTER_KEY, ID_KEY = bytes(range(32)), bytes(range(24))


def key_file(folder, **columns):
    path = folder / "keys.json"
    keys = {"f": FOOTER_KEY.hex(), "i": ID_KEY.hex()}
    path.write_text(json.dumps({"keys": keys, "footer": "f", "columns": columns, "aad_prefix": "woods"}))
    return path


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("ctr", [False, True])
@pytest.mark.parametrize("signed", [False, True])
def test_pyarrow_both_ways(tmp_path, signed, ctr, version):
    keys, flags = key_file(tmp_path), ["--plaintext-footer"] * signed + ["--ctr"] * ctr
    ours = marq.write(TABLE, tmp_path / "ours", "--encrypt", keys, "--page-version", version, *flags)
    decryption = pe.create_decryption_properties(FOOTER_KEY, aad_prefix=b"woods")
    assert pq.ParquetFile(ours, decryption_properties=decryption, page_checksum_verification=True).read() == TABLE

    algorithm = "AES_GCM_CTR_V1" if ctr else "AES_GCM_V1"
    theirs = tmp_path / "theirs"
    pq.write_table(
        TABLE,
        theirs,
        encryption_properties=pe.create_encryption_properties(
            FOOTER_KEY, aad_prefix=b"woods", encryption_algorithm=algorithm, plaintext_footer=signed
        ),
        data_page_version=f"{version}.0",
        row_group_size=400,
        max_rows_per_page=100,
        write_page_index=True,
        write_page_checksum=True,
    )
    reading = ["--keys", keys] + ["--allow-unauthenticated-pages"] * ctr
    assert marq.read(theirs, *reading).cast(TABLE.schema) == TABLE
    assert marq.read(theirs, *reading, "--where", "id = 1300").cast(TABLE.schema) == TABLE.slice(650, 1)
    marq.run("verify", theirs, "--deep", *reading)


def test_a_reader_without_keys_gets_the_plaintext_columns_and_no_statistics(tmp_path):
    path = marq.write(TABLE, tmp_path / "ours", "--encrypt", key_file(tmp_path, wood=None), "--plaintext-footer")
    assert pq.read_table(path, columns=["wood"]) == TABLE.select(["wood"])
    assert (1998).to_bytes(8, "little") not in path.read_bytes()


class Java:
    """parquet-java's reader and writer of example records, with a key of its own for `id`."""

    def __init__(self, spark):
        self.jvm, self.parquet = spark._jvm, spark._jvm.org.apache.parquet
        self.id = self.parquet.hadoop.metadata.ColumnPath.fromDotString("id")

    def for_id(self, properties):
        columns = self.jvm.java.util.HashMap()
        columns.put(self.id, properties.builder(self.id).withKey(ID_KEY).build())
        return columns

    def path(self, path):
        return self.jvm.org.apache.hadoop.fs.Path(str(path))

    def keys(self):
        crypto = self.parquet.crypto
        builder = crypto.FileDecryptionProperties.builder().withFooterKey(FOOTER_KEY)
        return builder.withColumnKeys(self.for_id(crypto.ColumnDecryptionProperties)).build()

    def woods_with_id(self, path, value):
        """Goes through statistics, the bloom filter and the page index."""
        api, support = self.parquet.filter2.predicate.FilterApi, self.parquet.hadoop.example.GroupReadSupport()
        # py4j passes a number as a Long only if it needs 64 bits.
        test = self.parquet.filter2.compat.FilterCompat.get(api.eq(api.longColumn("id"), value))
        builder = self.parquet.hadoop.ParquetReader.builder(support, self.path(path))
        reader = builder.withDecryption(self.keys()).withFilter(test).build()
        return [record.getString("wood", 0) for record in iter(reader.read, None)]

    def write(self, path, version):
        crypto, example = self.parquet.crypto, self.parquet.example.data.simple
        encryption = crypto.FileEncryptionProperties.builder(FOOTER_KEY).withAADPrefix(b"woods")
        encryption = encryption.withEncryptedColumns(self.for_id(crypto.ColumnEncryptionProperties)).build()
        schema = self.parquet.schema.MessageTypeParser.parseMessageType("message m { optional int64 id; }")
        versions = getattr(self.parquet.column, "ParquetProperties$WriterVersion")
        builder = self.parquet.hadoop.example.ExampleParquetWriter.builder(self.path(path)).withType(schema)
        builder = builder.withEncryption(encryption).withBloomFilterEnabled(True).withPageRowCountLimit(100)
        writer = builder.withWriterVersion(versions.fromString(f"v{version}")).build()
        for row in range(300):
            writer.write(example.SimpleGroup(schema).append("id", 2**40 + row))
        writer.close()


@pytest.mark.parametrize("flags", [[], ["--plaintext-footer"], ["--ctr"]])
def test_java_prunes_ours(spark, tmp_path, flags):
    table = TABLE.set_column(0, "id", pa.array(2**40 + row * 2 for row in ROWS))
    path = marq.write(table, tmp_path / "ours", "--encrypt", key_file(tmp_path, id="i"), "--bloom", "id", *flags)
    found = [Java(spark).woods_with_id(path, 2**40 + value) for value in [0, 1400, 1401, 1998]]
    assert found == [["oak"], ["yew"], [], ["oak"]]


@pytest.mark.parametrize("version", [1, 2])
def test_we_prune_and_seal_javas(spark, tmp_path, version):
    theirs, sealed, reading = tmp_path / "theirs", tmp_path / "sealed", ["--keys", key_file(tmp_path, id="i")]
    Java(spark).write(theirs, version)
    if version == 2:
        with pytest.raises(AssertionError, match="levels are not encrypted"):
            marq.read(theirs, *reading)
        reading.append("--allow-unauthenticated-pages")
    marq.run("verify", theirs, "--deep", *reading)
    marq.run("seal", theirs, sealed, *reading)
    assert json.loads(marq.run("verify", sealed, "--json"))["verdict"] == "intact"
    assert marq.read(sealed, *reading)["id"].to_pylist() == [2**40 + row for row in range(300)]
    assert marq.read(sealed, *reading, "--where", f"id = {2**40 + 250}")["id"].to_pylist() == [2**40 + 250]
