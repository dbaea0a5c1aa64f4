mkdir saved
echo "$1 $2" > saved/model
echo "{\"loss\": $1, \"checkpoint\": \"saved\"}"
