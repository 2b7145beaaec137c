export Console from contracts
export SystemConsole from contracts
export FileReader from contracts
export FileWriter from contracts
export LocalFiles from contracts
export Arguments from contracts
export ProcessArguments from contracts
