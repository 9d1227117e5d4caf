export const scoring = () => null;
