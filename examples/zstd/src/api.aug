import ZstdError from contracts

extern C _version() returns string unless ZstdError
extern C _compress(Bytes data) returns Bytes unless ZstdError
extern C _decompress(Bytes frame, int limit) returns Bytes unless ZstdError

/** The version of the native library. */
version() returns string:
    unsafe:
        return _version()

test version:
    when loaded:
        it is_not_empty:
            assert(version() != "")

compress(Bytes data) returns Bytes:
    unsafe:
        return _compress(data)

decompress(Bytes frame, int limit) returns Bytes:
    unsafe:
        return _decompress(frame, limit)

test decompress:
    when frames:
        it restores_the_text:
            Bytes frame = compress(data="to and fro".bytes())
            assert(decompress(frame, limit=100).text() == "to and fro")

        it refuses_other_bytes:
            int code = 0
            try:
                decompress(frame="not zstd".bytes(), limit=100)
            catch ZstdError error:
                code = error.code
            assert(code == 2)
