export ZstdError from contracts
export version from api
export compress from api
export decompress from api
