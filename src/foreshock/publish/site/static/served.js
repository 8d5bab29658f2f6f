// `foreshock serve` answers for this file with the addresses of what it can do live.
const served = {};
