package shm

var ParseBudget = parseBudget
