"""The audit's measuring tools. They know about calls and programs, and nothing about August source.

`guards`, `heap` and `outputs` check one call. `leaks.find_leaks` and `races.RaceSearch` replay a whole program: one
that grows the heap by 100 bytes on each of 10,000 replays has a leak.
"""
