"""Are the grades distinct, uniform, well spread and steady?"""
