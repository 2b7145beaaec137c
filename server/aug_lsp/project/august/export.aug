export folder collections
export folder errors
export folder io
export folder math
export folder values
