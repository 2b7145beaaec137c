import Duration from durations
import demand from pieces

/** Up to 64 attempts, and the pause between each two of them. A pause lasts from no time to a week. */
record RetryPolicy(int maxAttempts, immutable List<Duration> delays) unless ConversionError:
    initialize:
        demand(condition=maxAttempts <= 64 and maxAttempts == delays.length() + 1)
        for delay in delays:
            demand(condition=0 <= delay.milliseconds and delay.milliseconds <= 7 * 24 * 3600 * 1000)

/** The pause after an attempt, counted from 1. Null after the last one. It does not wait. */
retryDelay(RetryPolicy policy, int failedAttempt) returns optional Duration unless ConversionError:
    demand(condition=1 <= failedAttempt and failedAttempt <= policy.maxAttempts)
    return policy.delays.at(index=failedAttempt - 1)
