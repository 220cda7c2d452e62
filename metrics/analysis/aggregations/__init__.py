"""The sums behind the charts. They add up across users, so they work on any partition and can be saved."""
