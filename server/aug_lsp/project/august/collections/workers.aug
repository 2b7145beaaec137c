import Transformation from operations

/**
 * Like `transform`, on worker threads.
 *
 * @param values 1,048,576 at most.
 * @param concurrency How many workers run at a time, from 1 to 64.
 * @param chunkSize How many values each worker takes, from 1 to 65,536.
 * @param transformation The name of a pure function.
 * @throws ConversionError One of those bounds is broken.
 */
mapWorkers<T implements optional Data, U implements optional Data>(
    List<T> values, int concurrency, int chunkSize, Transformation<T, U> transformation
) returns List<U> unless ConversionError and ConcurrencyError and IndexError:
    fits = 1 <= concurrency and concurrency <= 64 and 1 <= chunkSize and chunkSize <= 65536
    if not fits or values.length() > 1048576:
        throw ConversionError()
    List<U> mapped = []
    while mapped.length() < values.length():
        scope:
            List<Task<List<U>>> jobs = []
            first = mapped.length()
            while first < values.length() and jobs.length() < concurrency:
                job = start worker _mapAll(chunk=_slice(values, first, count=chunkSize), transformation)
                borrow jobs:
                    jobs.append(value=job)
                first = first + chunkSize
            for part in wait for jobs:
                for value in part:
                    borrow mapped:
                        mapped.append(value)
    return mapped

_slice<T implements optional Data>(List<T> values, int first, int count) returns List<T> unless IndexError:
    List<T> slice = []
    borrow slice:
        while slice.length() < count and first + slice.length() < values.length():
            slice.append(value=values[first + slice.length()])
    return slice

_mapAll<T implements optional Data, U implements optional Data>(
    List<T> chunk, Transformation<T, U> transformation
) returns List<U>:
    return [transformation.apply(value) for value in chunk]
