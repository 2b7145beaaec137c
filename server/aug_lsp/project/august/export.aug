export folder collections
export folder errors
export folder io
