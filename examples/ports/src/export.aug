export PortsError from contracts
export parsePort from api
