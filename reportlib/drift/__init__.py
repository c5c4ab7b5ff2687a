"""Has the population moved?"""
