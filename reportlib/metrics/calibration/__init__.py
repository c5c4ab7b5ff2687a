"""Do events happen as often as the PDs say?"""
