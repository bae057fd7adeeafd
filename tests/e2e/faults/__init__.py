"""The parts of the fault-injection test: the servers, the clients, the faults and the checks."""
